import { useMutation } from "@tanstack/react-query";
import { type FormEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { Banner } from "../components/Feedback";
import { Prose } from "../components/Prose";
import { signIn } from "../state/session";
import logo from "./logo.svg";

/** Shown instead of the page. The URL is kept, so the linked page opens after signing in. */
export function SignIn(): ReactNode {
  const field = useRef<HTMLInputElement>(null);
  const [token, setToken] = useState("");
  const { mutate, error } = useMutation({
    mutationFn: signIn,
    onError: () => field.current?.select(),
    gcTime: 0,
  });
  useEffect(() => {
    document.title = "Sign in · Jetlag";
    field.current?.focus();
  }, []);

  function submit(event: FormEvent): void {
    event.preventDefault();
    mutate(token.trim());
  }

  return (
    <main>
      <form className="sign-in column" aria-label="Sign in" onSubmit={submit}>
        <h1 className="row">
          <img src={logo} width="22" height="22" alt="" />
          Sign in to Jetlag
        </h1>
        <p className="muted">This server needs a read token. Whoever runs it can give you one.</p>
        <label className="column">
          Token
          <input
            className="field"
            ref={field}
            type="password"
            autoComplete="current-password"
            required
            value={token}
            onChange={(event) => setToken(event.target.value)}
          />
        </label>
        {error && (
          <Banner tone="danger">
            <p className="grow">
              <Prose text={error.message} />
            </p>
          </Banner>
        )}
        <button type="submit" className="button primary">
          Sign in
        </button>
      </form>
    </main>
  );
}
