title: gr-mstff
version: 0.1.0
brief: Find and name radio signals, with shipped models that run on a CPU
tags: [sdr, modulation classification, signal detection, machine learning]
author: [The gr-mstff developers]
copyright_owner: [The gr-mstff developers]
license: GPL-3.0-or-later
gr_supported_version: [v3.10]
description: |-
  Blocks and a command that detect the signals in a band and name their modulation, with
  MSTFFNet and BATok.
