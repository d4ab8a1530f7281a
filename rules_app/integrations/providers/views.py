from functools import partial

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from rules_app.errors import shown_on
from rules_app.models import Provider
from rules_app.shared_forms import shared_form
from rules_app.store.access import PageRequest, site_page

from .forms import ProviderForm
from .services import (
    check_endpoint,
    check_provider,
    delete_provider,
    environment_endpoint,
    move_provider_up,
    save_provider,
)


@site_page
def providers(request: PageRequest) -> HttpResponse:
    endpoint = environment_endpoint()
    # The query is left out, since nothing has checked that it holds no secret.
    environment = endpoint and {"model": endpoint.model, "base_url": endpoint.base_url.partition("?")[0]}
    return render(
        request,
        "integrations/providers/list.html",
        {"providers": Provider.objects.all(), "environment": environment},
    )


@site_page
def provider(request: PageRequest, provider_id: int | None = None) -> HttpResponse:
    stored = get_object_or_404(Provider, pk=provider_id) if provider_id else Provider()
    form = shared_form(request, request.POST or None, partial(ProviderForm, provider=stored))
    if form.is_valid():
        with shown_on(form):
            save_provider(
                actor=request.user.username,
                provider=stored,
                values=form.cleaned_data,
                api_key=form.new_secret,
            )
            messages.success(request, f"Saved the provider {stored.name}.")
            if "test" in request.POST:
                (result := check_provider(stored)).show(request)
                if not result.worked:
                    return redirect("provider", stored.pk)
            return redirect("providers")
    return render(request, "integrations/providers/form.html", {"form": form, "provider": stored})


@require_POST
@site_page
def check(request: PageRequest, provider_id: int) -> HttpResponse:
    check_provider(get_object_or_404(Provider, pk=provider_id)).show(request)
    return redirect("providers")


@require_POST
@site_page
def check_environment(request: PageRequest) -> HttpResponse:
    if endpoint := environment_endpoint():
        check_endpoint(endpoint).show(request)
    else:
        messages.error(request, "The environment sets no provider.")
    return redirect("providers")


@require_POST
@site_page
def move_up(request: PageRequest, provider_id: int) -> HttpResponse:
    move_provider_up(actor=request.user.username, provider=get_object_or_404(Provider, pk=provider_id))
    return redirect("providers")


@require_POST
@site_page
def delete(request: PageRequest, provider_id: int) -> HttpResponse:
    delete_provider(actor=request.user.username, provider=get_object_or_404(Provider, pk=provider_id))
    messages.success(request, "Deleted the provider.")
    return redirect("providers")
