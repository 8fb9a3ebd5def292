"""Removal of needless extensions on RV64."""

PASSES: dict[str, str] = {"sextw-removal": "sextw_removal:SextWRemovalPass"}
