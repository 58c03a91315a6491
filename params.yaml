# A study's settings. Change one and run `dvc repro`: only the stages that it affects run again.
format: 1
seed: 0
# auto takes CUDA when it is present; or cpu, or cuda.
device: auto
# null works in one process. With the ray extra, CAMs and spectrograms spread over Ray: local
# starts it on this machine, and an address such as ray://head:10001 joins a cluster.
ray: null

data:
  # Folders and tables that are read where they lie, besides data/. DVC keeps no copy of them.
  outside: []
  # Your tables' own headers, such as {file: Datei, label: Art, site: Fundort, date: Datum}.
  columns: {}
  # null for all classes, a number to draw so many at random, or a list of names.
  classes: null
  # At most so many files of a class, in each given split; null for no limit.
  per_class: null
  # The class name for the stretches between a recording's annotations; null leaves them out.
  background: null
  # The run stops if more than this share of the files cannot be read, or a whole class cannot.
  most_unreadable: 0.25

split:
  # Shares for files whose split is not given. splits.csv remembers where each file went.
  val: 0.1
  test: 0.2
  # Photos whose DINOv2 embeddings are at least this alike count as copies.
  duplicate_cosine: 0.92

augment:
  # Copies for the smallest classes, as a share of the training photos. 0 turns them off.
  extra: 0.25
  methods: [flip, rotation, scale, brightness_contrast, hue, blur, noise]

cams:
  # ResNet, ViT, Swin or DINOv2 models, by their names in timm.
  views: [resnet50.a1_in1k, vit_small_patch14_dinov2.lvd142m, swin_tiny_patch4_window7_224.ms_in1k]
  # gradcam, gradcam++, eigencam, ablationcam, or scorecam (minutes a photo on a CPU).
  method: gradcam

select:
  # true fuses the views' maps with the selection net; false applies Eq. 4 to them directly.
  net: false
  # Eq. 4's w0 and w1: the weights of what all views see, and of what only some do.
  shared: 0.7
  disputed: 0.3

regions:
  # crop around the key region, mask the rest black, or pool the tokens that lie under it.
  mode: crop
  # The backbones that describe the key region.
  views: [vit_base_patch14_reg4_dinov2.lvd142m]
  # The key region is where the fused map, from 0 to 1, reaches this.
  threshold: 0.3

finetune:
  # A backbone to train on your labels, as one more view of the whole photo. It wants a GPU.
  view: null
  epochs: 10
  # How many of its last blocks learn; null for all.
  blocks: null
  batch_size: 32
  # Of the last block. Each earlier one learns at 0.8 of the next one's rate.
  learning_rate: 0.0001

svm:
  # true gives the SVM every view of the whole photo, besides the key region.
  whole_photo: true
  # One value, or several to choose from by cross-validation on the training files.
  C: [3, 10, 30]
  folds: 5
  # The kernel is exact up to this many training rows, and approximated beyond.
  landmarks: 4096

spectrograms:
  # The length of a window, unless the typical recording is shorter.
  window_seconds: 2.5

sound:
  # Augmented copies of each training recording.
  copies: 6
  folds: 10
  # How many training windows the kernel compares with.
  landmarks: 1500

eam:
  epochs: 20
  # Training stops after so many epochs without a better validation loss.
  patience: 5
  rows_per_epoch: 2048
  batch_size: 8
  learning_rate: 0.002
  # L_xai = mu1 * L_tv + mu2 * L_align + mu3 * R_gate
  mu1: 0.1
  mu2: 0.1
  mu3: 0.1
  # The weight of the cross-species contrastive loss.
  contrastive: 0.1
  # Of the softmax in L_align.
  align_temperature: 0.25
  # The share of training pairs that lose one modality.
  modality_dropout: 0.3
  # How many of the other modality's tokens each token attends to; 0 takes their plain mean.
  top_k: 8
  # How many of the 512 channels each class's mask keeps.
  channel_budget: 128

answers:
  # The share of files whose candidates should hold the true class.
  coverage: 0.9
  # The share of files of the trained classes that should count as known.
  accept: 0.95

evaluate:
  # How many test files the report pictures.
  gallery: 24
  # Heatmaps are scored on at most so many boxed photos, and on as many recordings.
  maps: 200

registry:
  # The model's name in MLflow. Studies that share a server each need their own.
  name: hexalens
  # null keeps the registry in this study's mlflow/ folder; or the address of a team's server.
  server: null
