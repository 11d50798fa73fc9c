# @package formation
layouts: ["###./###."]
images: true
