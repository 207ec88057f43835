"""Drawing with Qt, for the waterfall block and for `mstff scan --plot`."""
