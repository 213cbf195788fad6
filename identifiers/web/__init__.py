"""What a web page refers to, for the tool `links` and for the crawler.

page      a page's addresses, made absolute as a browser would
markup    that, from HTML
wat       that, from a Common Crawl WAT record
licenses  which addresses are Creative Commons licences
"""
