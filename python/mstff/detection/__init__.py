"""Find signals in a stream: noise floor, CFAR search, artefact rejection and tracking."""
