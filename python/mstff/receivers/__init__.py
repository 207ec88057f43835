"""Live sources of the commands: SoapySDR radios, rtl_tcp servers and ZeroMQ streams."""
