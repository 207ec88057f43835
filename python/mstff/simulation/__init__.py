"""Simulated transmitters, channels and receivers. Only `waveforms` imports GNU Radio."""
