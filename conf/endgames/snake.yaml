# @package teacher.endgames
tables:
  small:
    make: [+exp=endgame_table, formation=snake, "budget=${budget}"]
  large:
    make: [+exp=endgame_table, formation=snake, "budget=${budget}", "endgame.goal=${scaled:512,${scale.endgames.goal}}"]
