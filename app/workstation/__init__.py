"""The workstation's settings and upkeep, as the window offers them."""
