# @package formation
# Rows from the top, with # for a large tile.
layouts: ["####/##.."]
# The large tiles may also move onto a rotation or a reflection of a layout.
images: false
