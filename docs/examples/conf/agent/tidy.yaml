# For `agent=tidy`, and as a teacher.
_target_: my_ideas.MyAgent
pull: 2.0
