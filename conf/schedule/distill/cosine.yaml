# @package schedule
# A student's cosine ends just above 0.
end: 0.01
