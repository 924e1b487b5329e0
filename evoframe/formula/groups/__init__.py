"""One law for several groups of rows, some of whose constants vary from group to group."""
