"""DICOM files. The rest of `imaging` never sees a pydicom `Dataset`."""
