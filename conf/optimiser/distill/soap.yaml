# @package optimiser
# SOAP's numbers for a student.
betas: [0.9, 0.98]
weight_decay: 0.01
