# All run on every commit and take their paths from `args`: a job and its runtime must be read together, and a commit
# that only deletes a job must still remove its output.
- id: trainrender-build
  name: trainrender build
  description: Build the output folder that trainrender.yaml names, and fail until its files are staged.
  entry: trainrender hook-build
  language: python
  pass_filenames: false
  always_run: true
- id: trainrender
  name: trainrender
  description: Render TrainJobs into a folder, and fail until the rendered files are staged.
  entry: trainrender hook
  args: [jobs, --output-dir, rendered]
  language: python
  pass_filenames: false
  always_run: true
- id: trainrender-validate
  name: trainrender validate
  description: Check TrainJobs and their runtimes.
  entry: trainrender hook-validate
  language: python
  pass_filenames: false
  always_run: true
