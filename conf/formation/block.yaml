# @package endgame.formation
layouts: ["###./###."]
images: true
