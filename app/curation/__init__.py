"""The curation screen: creating, labelling, adjudicating, auditing and exporting a data set."""

CURATOR_SETTING = "curation/reader"
