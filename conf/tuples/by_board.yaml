# @package _global_
# Tuples that suit each board. The cell in row r and column c is 4r + c on all of them.
teacher:
  tuples: ${oc.select:board_tuples.${game.rows}x${game.columns},null}

board_tuples:
  # As in 8x6.yaml.
  4x4: ["012456", "456789", "012345", "234569", "01259a", "345678", "134567", "01489a"]
  4x3: ["012456", "45689a", "014589", "0148cd", "01248c", "0459cd"]
  3x4: ["014589", "12569a", "012456", "012347", "012348", "013567"]
  3x3: ["012456", "012458", "012489", "01259a"]
  2x4: ["012456", "012345", "012347", "012356"]
  4x2: ["014589", "01458c", "0148cd", "04589c"]
  2x3: ["012456"]
  3x2: ["014589"]
  2x2: ["0145"]
