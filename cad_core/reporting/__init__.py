"""The reader's findings, the BI-RADS report, and results as PDF and DICOM."""
