"""What the stream and file cases share."""
