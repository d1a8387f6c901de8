"""The objects in a photograph: python examples/image.py [IMAGE [K]]

Without a file it takes the coins that come with scikit-image.
"""

import sys

from PIL import Image

import gpucluster

if len(sys.argv) > 1:
    image, k = Image.open(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 6
else:
    from skimage import data

    image, k = Image.fromarray(data.coins()), 25

segments = gpucluster.spectral_clustering(gpucluster.image_graph(image), k)
labels = segments.labels.reshape(image.height, image.width)
print(f"{segments.k} segments, with areas of", *segments.sizes)
print("The top left pixel is in segment", labels[0, 0])

gpucluster.plot.save(gpucluster.plot.segment(image, segments), "segments.png")
print("Drew segments.png")
