defaults: [_self_, {hydra: quiet}]

# The folder to tidy.
output_dir: outputs
# true: delete what is listed. Nothing can bring it back.
delete: false
# false: keep the checkpoints of finished runs. A run cannot be extended without its checkpoint.
checkpoints: true
# true: also runs that no study lists, such as those of a deleted study. They may be results that you want.
unlisted: false
# true: also runs that have not been sent to W&B.
unsynced: false
