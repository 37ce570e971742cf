"""This package runs a job on TPU slices of GKE, as the annotation `trainrender/tpu` asks. It is no ML policy."""
