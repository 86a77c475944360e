"""What the disk says about a call that is about to be made. Files are only read, and none of them is ever run."""
