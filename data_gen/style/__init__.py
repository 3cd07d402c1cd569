"""Bideau, Weinman and Learned-Miller's style transfer for map text, and a fast network for it.

Images are (batch, height, width, 1) grey levels from 0 to 255, with dark ink on light paper.
"""
