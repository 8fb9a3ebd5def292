"""Analyses of RV64 code in SSA form, in our `rv` dialect or in xDSL's own."""
