"""DICOM files. No pydicom `Dataset` leaves this package."""
