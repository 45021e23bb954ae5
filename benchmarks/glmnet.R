# Time cv.glmnet for penalised.py. Each line of standard input is a request:
#     FILE ROWS COLUMNS PENALTIES L1_RATIO CLASSES LOOSENING LIMIT
# FILE holds doubles: X by columns, y, each row's fold from 0, and the penalties. LOOSENING
# multiplies the default tolerance. The answer is a line with the CPU time, and then the curve.
suppressMessages(library(glmnet))
glmnet.control(fdev = 0, devmax = 1) # fit every penalty, as hdreg does

answer <- function(request) {
  numbers <- as.numeric(request[-1])
  n <- numbers[1]
  classes <- numbers[5] == 1
  input <- file(request[1], "rb")
  X <- matrix(readBin(input, "double", n * numbers[2]), n)
  y <- readBin(input, "double", n)
  folds <- readBin(input, "double", n) + 1
  penalties <- readBin(input, "double", numbers[3])
  close(input)

  used <- system.time(fit <- cv.glmnet(
    X, y,
    lambda = penalties, foldid = folds, alpha = numbers[4], keep = TRUE,
    family = if (classes) "binomial" else "gaussian", thresh = 1e-7 * numbers[6], maxit = 1e8
  ))
  # glmnet's own curve weighs the folds by size and clips probabilities, so it is not quite ours.
  fits <- fit$fit.preval
  losses <- if (classes) log1p(exp((1 - 2 * y) * fits)) else (y - fits)^2
  c(used[["user.self"]] + used[["sys.self"]], colMeans(rowsum(losses, folds) / tabulate(folds)))
}

requests <- file("stdin", "r")
while (length(line <- readLines(requests, 1))) {
  cat(format(answer(scan(text = line, what = "", quiet = TRUE)), digits = 15), "\n")
  flush(stdout())
}
