"""Model packs, devices, tiling, heatmaps and findings."""
