"""Facts about AMDGPU's MIR: which values differ between lanes, and how many waves fit."""
