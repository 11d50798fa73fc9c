# @package _global_
# Tuples that suit each board. The cell in row r and column c is 4r + c on all of them.
teacher:
  tuples: ${oc.select:board_tuples.${game.rows}x${game.columns},null}

board_tuples:
  # As in 8x6.yaml.
  4x4: ["012456", "456789", "012345", "234569", "01259a", "345678", "134567", "01489a"]
  # On these, long tuples alone tend to settle on poor play. The short ones are folded into them on saving.
  4x3: ["012456", "45689a", "014589", "0148cd", "0145", "048c"]
  3x4: ["014589", "12569a", "012456", "012347", "0145", "0123"]
  3x3: ["012456", "012458", "012489", "01259a", "0145", "012", "456", "01"]
  2x4: ["012456", "012345", "0123", "0145", "1256", "01"]
  4x2: ["014589", "01458c", "048c", "0145", "4589", "04"]
  2x3: ["012456", "0145", "012", "01", "04", "0"]
  3x2: ["014589", "0145", "048", "04", "01", "0"]
  2x2: ["0145"]
