"""Qt widgets on pyqtgraph, for the Qt blocks, `mstff view` and `--plot`."""

# pyqtgraph takes the binding that is already loaded, and GNU Radio's flowgraphs use this one.
import PyQt5.QtWidgets  # noqa: F401
