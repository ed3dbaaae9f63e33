"""The reading screen: worklist, viewports, overlays and findings."""
