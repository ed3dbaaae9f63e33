"""Query, retrieve, receive and send, by DICOM's own protocol and by DICOMweb."""

import logging

# These libraries quote identifiers and URLs, which hold patients' names and ids.
for _library in ("pynetdicom", "dicomweb_client", "retrying", "urllib3"):
    logging.getLogger(_library).setLevel(logging.CRITICAL + 1)
