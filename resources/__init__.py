"""Model packs and icons."""
