"""Where a data set's images and labels come from. Each module reads one layout."""
