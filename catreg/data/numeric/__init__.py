"""The numeric arrays that objectives read: blocks, datasets and compact designs."""
