// Michelson's first four measurements of the speed of light in 1879, in km/s above 299,000.
// The posterior of sigma2 is inverse gamma with shape 1.5: its mean is 56600, its variance infinite.
transformed data {
  vector[4] y = [850, 740, 900, 1070]';
}
parameters {
  real<offset=900, multiplier=100> mu;
  real<lower=0> sigma2;
}
model {
  target += -log(sigma2);
  y ~ normal(mu, sqrt(sigma2));
}
