"""Results as DICOM objects, and marks read back from them."""
