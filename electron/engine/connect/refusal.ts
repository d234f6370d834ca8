/** A reason of Doorbell's own not to use a server. The message is a clause, like the server's and the socket's. */
export class Refusal extends Error {
  readonly code: string;
  readonly advice: string;

  constructor(code: string, cause: string, advice: string) {
    super(cause);
    this.code = code;
    this.advice = advice;
  }
}
