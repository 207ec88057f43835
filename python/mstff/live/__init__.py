"""What a live source needs: a backlog, a sweep, a sample history and a waterfall's rows."""
