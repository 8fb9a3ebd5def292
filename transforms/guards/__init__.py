"""Run-time checks for code that is called from Python, where a fault must become an exception.

`demands` says what each op needs of its operands, as `quantities`. `placement` drops what it can
prove, and moves the rest out of loops and callees. `insertion` writes the checks, and `failures`
makes branches of them once the module is lowered.
"""
