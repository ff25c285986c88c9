"""The production line: recordings arrive, are judged, and are watched for drift."""
