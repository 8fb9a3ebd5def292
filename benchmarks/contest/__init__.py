"""Building, running and measuring SysY programs, with our compiler and with its peers."""
