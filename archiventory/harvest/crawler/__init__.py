"""A site's pages and images -> a WARC.

crawler    which addresses to fetch, level by level, and the counts
client     one request, within the limits on rate, size and time, and as robots.txt allows
addresses  which network addresses may be connected to
capture    the WARC
"""
