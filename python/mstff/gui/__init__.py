"""Qt widgets on pyqtgraph, for the Qt blocks, `mstff view` and `--plot`."""

import warnings

# pyqtgraph takes the binding that is already loaded, and GNU Radio's flowgraphs use this one.
import PyQt5.QtWidgets  # noqa: F401

# At exit pyqtgraph looks at every object, and some of torch's warn when they are looked at.
warnings.filterwarnings("ignore", category=FutureWarning, module="pyqtgraph")
