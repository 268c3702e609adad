"""Checks OpenCV's UMat operations against its host code, and prints a digest of each result."""

import hashlib

import cv2
import numpy as np

assert cv2.ocl.useOpenCL(), "OpenCV found no OpenCL device"
print(cv2.ocl.Device.getDefault().name())

picture = np.random.default_rng(1).integers(0, 256, (242, 322, 3), np.uint8)


def gray(image):
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def window(image):
    """A view with an offset and a pitch."""
    if isinstance(image, cv2.UMat):
        return cv2.UMat(image, (11, 200), (7, 300))
    return image[11:200, 7:300]


operations = {
    "gray": gray,
    "blur": lambda image: cv2.GaussianBlur(image, (5, 5), 1.5),
    "resize": lambda image: cv2.resize(image, (161, 121), interpolation=cv2.INTER_AREA),
    "sobel": lambda image: cv2.Sobel(gray(image), cv2.CV_16S, 1, 0),
    "equalize": lambda image: cv2.equalizeHist(gray(image)),
    "window": window,
    "transposed window": lambda image: cv2.transpose(window(image)),
}
for name, operation in operations.items():
    result = operation(cv2.UMat(picture)).get()
    np.testing.assert_allclose(result.astype(int), operation(picture), atol=2, err_msg=name)
    print(name, hashlib.sha256(result.tobytes()).hexdigest())
