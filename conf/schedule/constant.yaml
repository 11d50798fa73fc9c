_target_: twenty48.networks.schedules.constant
