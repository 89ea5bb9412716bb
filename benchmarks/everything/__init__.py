"""Times each feature through each interface, on a small input and on one ten times as large.

The inputs are seeded made-up news sites, half Chinese and half English, whose sentences are drawn from The Debian
Administrator's Handbook. Install Debian's debian-handbook and nginx first.
"""
