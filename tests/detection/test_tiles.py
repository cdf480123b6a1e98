import cv2
import numpy as np

from cibr.detection.data.records import true_boxes
from cibr.detection.tiles import TiledDetector


class ShortSighted:
    """Finds the white patches that are at least 4% as wide as the picture."""

    names, category_ids, threshold = ("patch",), (0,), 0.5

    def __call__(self, pictures):
        return [self.search(picture) for picture in pictures]

    def search(self, picture):
        patches = cv2.connectedComponentsWithStats(picture[..., 0].copy())[2][1:, :4]
        boxes = [[x, y, x + w, y + h] for x, y, w, h in patches if w >= 0.04 * picture.shape[1]]
        return true_boxes(boxes, [0] * len(boxes))


def test_tiles_find_small_people_once_and_leave_large_ones_whole():
    boxes = [[0, 0, 12, 20], [150, 120, 260, 190], [194, 90, 206, 110], [388, 180, 400, 200]]
    picture = np.zeros((200, 400, 3), np.uint8)
    for x1, y1, x2, y2 in boxes:
        picture[y1:y2, x1:x2] = 255
    assert len(ShortSighted()([picture])[0]) == 1
    assert sorted(TiledDetector(ShortSighted(), 2, 2)([picture])[0].boxes.tolist()) == boxes
